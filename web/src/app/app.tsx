import { type ReactNode, useLayoutEffect } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { Link, Route, Switch } from "wouter";
import { usePathname } from "wouter/use-browser-location";
import { ChangePage } from "../change/change-page.tsx";
import { CoveragePage } from "../fleet/coverage-page.tsx";
import { DriftPage } from "../fleet/drift-page.tsx";
import { FindingsPage } from "../fleet/findings-page.tsx";
import { ObjectPage } from "../object/object-page.tsx";
import { Notice } from "../parts/states.tsx";
import { TimelinePage } from "../timeline/timeline-page.tsx";
import { Header } from "./header.tsx";
import { theme } from "./preferences.ts";
import { refusal, token } from "./session.ts";
import { SignIn } from "./sign-in.tsx";

export function App(): ReactNode {
  const [path, refused, currentToken, currentTheme] = [
    usePathname(),
    refusal.use(),
    token.use(),
    theme.use(),
  ];
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = currentTheme;
  }, [currentTheme]);

  return (
    <>
      <Header />
      {/* A new page starts at its top, and another reader sees nothing of the last one's. */}
      <main key={`${path} ${currentToken}`} tabIndex={-1} ref={takeFocus}>
        <ErrorBoundary FallbackComponent={Crash}>
          {refused ? <SignIn refusal={refused} /> : <Pages path={path} />}
        </ErrorBoundary>
      </main>
    </>
  );
}

/** So that the keys scroll it, and Tab goes on from its top. */
function takeFocus(main: HTMLElement | null): void {
  if (!main?.contains(document.activeElement)) main?.focus();
}

function Pages({ path }: { path: string }): ReactNode {
  const id = changeIdIn(path);
  if (id) return <ChangePage id={id} />;
  return (
    <Switch>
      <Route path="/" component={TimelinePage} />
      <Route path="/object" component={ObjectPage} />
      <Route path="/findings" component={FindingsPage} />
      <Route path="/drift" component={DriftPage} />
      <Route path="/coverage" component={CoveragePage} />
      <Route>
        <Notice title="There is no such page">
          <p>The link may have been cut short when it was copied.</p>
          <Link className="button" href="/">
            Go to the timeline
          </Link>
        </Notice>
      </Route>
    </Switch>
  );
}

/** Read from the raw path, since an id may hold slashes and percent signs. */
function changeIdIn(path: string): string | undefined {
  try {
    return decodeURIComponent(/^\/changes\/(.+?)\/?$/.exec(path)?.[1] ?? "");
  } catch {
    return undefined;
  }
}

function Crash(): ReactNode {
  return (
    <Notice title="This page could not be shown" isAlert>
      <p>Spoor may have been upgraded since this tab was opened. If a reload does not help, this is a bug.</p>
      <button className="button" onClick={() => location.reload()}>
        Reload
      </button>
    </Notice>
  );
}
