export const HOST = '127.0.0.1';

/** Fixed, because the browser keeps models and logs per origin. */
export const PORT = 7417;
