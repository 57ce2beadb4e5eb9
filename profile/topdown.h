/* events=topdown: the shares of the slots, for the workload or for each of the user's benchmarks.
 */
#pragma once

/* Takes `topdown` out of options.events, which is NULL if that leaves none. */
void topdown_take_from_events(void);
