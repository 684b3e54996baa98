import '@fontsource-variable/inter/wght.css';
import { takeDrops } from './controls/files.tsx';
import '@fontsource-variable/source-serif-4/wght.css';
import '@fontsource-variable/source-serif-4/wght-italic.css';
import './styles/tokens.css';
import './styles/base.css';
import './controls/controls.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { isolatePage } from '../state/isolation.ts';
import { startPage } from '../state/start.ts';
import { followOtherTabs } from '../state/stored-work.ts';
import { App } from './shell/App.tsx';

await isolatePage();
followOtherTabs();
takeDrops();
void startPage();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
