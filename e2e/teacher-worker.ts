/** Asks an OpenAI-compatible server from a worker, as the page's judge does. */
import { messageOf } from '../src/core/errors.ts';
import { onlyModelOf, openTeacher } from '../src/retrace/teacher.ts';

const words = { role: 'judge', url: 'Server', model: 'Model', key: 'Key' };
const { signal } = new AbortController();

const jobs = {
  model: (url: string) => onlyModelOf({ url, words }).catch(messageOf),

  async ask(url: string) {
    const teacher = openTeacher({
      url,
      words,
      key: 'k',
      model: 'fake',
      schema: null,
      temperature: 0,
      maxTokens: 9,
    });
    const said = await teacher
      .ask('Which?', { stop: signal, drop: signal })
      .then(({ content }) => content, messageOf);
    return { said, requests: teacher.requests };
  },
};

Object.assign(self, jobs);
postMessage('ready');
