import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";

export function Choice<T extends string>(props: {
  label: string;
  choices: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
}): ReactNode {
  return (
    <div className="choice" role="group" aria-label={props.label}>
      {(Object.keys(props.choices) as T[]).map((value) => (
        <button key={value} aria-pressed={value === props.value} onClick={() => props.onChange(value)}>
          {props.choices[value]}
        </button>
      ))}
    </div>
  );
}

export function Toggle(props: { label: string; isOn: boolean; onToggle: () => void }): ReactNode {
  return (
    <button className="toggle" role="switch" aria-checked={props.isOn} onClick={props.onToggle}>
      {props.label}
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: () => string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  // Browsers keep the clipboard from a page that is served over plain HTTP, except from localhost.
  if (!isSecureContext) return null;
  const copy = (): void => void navigator.clipboard.writeText(text()).then(() => setCopied(true));
  return (
    <button
      className="icon"
      title={isCopied ? "Copied" : label}
      onClick={copy}
      onBlur={() => setCopied(false)}
    >
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}
