/** The program of the thread on which `up` answers questions. */
import { runHistoryThread } from "@spoor/server/history-thread-main";

await runHistoryThread();
