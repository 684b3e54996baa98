import { SunMoon } from 'lucide-react';
import { type ReactNode, useLayoutEffect } from 'react';
import { useView } from '../../state/view.ts';
import { Button } from '../controls/Button.tsx';

function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (useView.getState().theme ?? system) === 'dark' ? 'light' : 'dark';
  useView.setState({ theme: next === system ? undefined : next });
}

export function ThemeButton(): ReactNode {
  const theme = useView((view) => view.theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme ?? 'system';
  }, [theme]);
  return (
    <Button
      variant="quiet"
      aria-label="Switch between light and dark"
      title="Light or dark"
      onClick={switchTheme}
    >
      <SunMoon aria-hidden />
    </Button>
  );
}
