import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin, type ViteDevServer } from 'vite';
import { licences } from './scripts/licences.ts';
import { staticSite } from './scripts/static-site.ts';
import { HOST, PORT } from './src/server/address.ts';
import { thinktwiceRoutes } from './src/server/app-server.ts';

function routes(): Plugin {
  const mount = (server: Pick<ViteDevServer, 'middlewares'>): void => {
    server.middlewares.use(thinktwiceRoutes());
  };
  return { name: 'thinktwice-routes', configureServer: mount, configurePreviewServer: mount };
}

const address = { host: HOST, port: PORT, strictPort: true, cors: false };
const notices = licences();

export default defineConfig({
  base: './',
  plugins: [react(), routes(), notices.inPage, staticSite()],
  server: address,
  preview: address,
  worker: { format: 'es', plugins: () => [notices.inWorker()] },
  // The runtime finds its wasm files and thread script beside its own module, which bundling would move.
  optimizeDeps: { entries: ['index.html', 'src/worker/main.ts'], exclude: ['onnxruntime-web'] },
  build: { outDir: 'dist/app', target: 'es2023' },
});
