/* The signals that ask a process to end: SIGINT, SIGTERM, SIGHUP and SIGPIPE. While they are caught one is only noted,
 * so that the work so far can be stored. Another, a second or more later, ends the process at once. */
#ifndef SIM_HOST_INTERRUPT_H
#define SIM_HOST_INTERRUPT_H

#include <glib.h>
#include <stdbool.h>

/* A signal that is ignored, as under nohup, or that has a handler of the program's, is left as it is. */
void interrupts_catch(void);
void interrupts_release(void);

/* The first that came, or 0. */
int interrupt_signal(void);

/* It suits GpuOptions.is_interrupted. */
bool interrupt_has_come(void *unused);

/* False, with an error that names the signal, if one came. */
bool interrupt_check(GError **error);

/* Takes the signal that ended a child as having come here too, if it is one of them. */
void interrupt_adopt(int number);

/* If one came, ends the process as it would have. A shell stops its loop for that, and not for an exit status. */
void interrupt_deliver(void);

#endif
