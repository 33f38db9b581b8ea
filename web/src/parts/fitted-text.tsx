import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

let characterPx: number | undefined;

/** A line of code that is written for the room that it has, since the browser would simply cut off its end. */
export function FittedText({ write }: { write: (columns: number) => string }): ReactNode {
  const ref = useRef<HTMLElement>(null);
  const [columns, setColumns] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current!;
    const measure = (): void =>
      setColumns(Math.floor(element.clientWidth / (characterPx ??= characterWidthIn(element))));
    // The observer's first call would come too late for the first paint.
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    <code className="fitted" ref={ref}>
      {columns > 0 && write(columns)}
    </code>
  );
}

function characterWidthIn(element: HTMLElement): number {
  const context = document.createElement("canvas").getContext("2d")!;
  const { fontSize, fontFamily } = getComputedStyle(element);
  context.font = `${fontSize} ${fontFamily}`;
  return context.measureText("0").width;
}
