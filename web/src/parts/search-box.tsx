import { Search } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useKeys } from "../app/keys.ts";
import { setParameters, useParameters } from "../app/location.ts";
import { type FilterKey, formatSearch, parseSearch } from "./search-text.ts";

/** Edits those keys of the URL. Words without a key go to `rest`. */
export function SearchBox(props: {
  keys: readonly FilterKey[];
  rest: FilterKey;
  placeholder: string;
}): ReactNode {
  const { keys, rest, placeholder } = props;
  const input = useRef<HTMLInputElement>(null);
  const current = formatSearch(useParameters(), keys);
  const [draft, setDraft] = useState({ base: current, text: current });
  if (draft.base !== current) setDraft({ base: current, text: current });
  useKeys({ "/": () => input.current?.select() });

  function search(text: string): void {
    const cleared = Object.fromEntries([...keys, rest, "exact"].map((key) => [key, undefined]));
    setParameters({ ...cleared, ...parseSearch(text, [...keys, "since", "until"], rest) });
    setDraft({ base: current, text: current });
  }

  return (
    <form
      className="search"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        search(draft.text);
        input.current?.blur();
      }}
    >
      <Search />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        title={`Keys: ${keys.join(", ")}. * is a wildcard, and a leading ! negates.`}
        placeholder={placeholder}
        spellCheck={false}
        autoCapitalize="none"
        value={draft.text}
        onChange={({ target: { value } }) => (value ? setDraft({ base: current, text: value }) : search(""))}
        onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
      />
      <kbd className="wide-only">/</kbd>
    </form>
  );
}
