import type { ComponentProps, ReactNode } from 'react';

interface Props extends ComponentProps<'button'> {
  variant?: 'plain' | 'primary' | 'quiet';
  small?: boolean;
}

export function Button({ variant = 'plain', small, className = '', ...rest }: Props): ReactNode {
  return (
    <button type="button" className={`button ${variant} ${small ? 'small' : ''} ${className}`} {...rest} />
  );
}
