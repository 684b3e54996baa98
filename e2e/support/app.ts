import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HOST } from '../../src/server/address.ts';

/** The folder of the built page. */
export const APP = process.env.E2E_APP ?? 'dist/app';

export const originOf = (server: Server) => `http://${HOST}:${(server.address() as AddressInfo).port}`;
