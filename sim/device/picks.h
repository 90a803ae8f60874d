/* Which of a launch's untimed clusters are run, to count their instructions. They are cut into strides, and a round
 * picks one of each. More rounds follow while the picks differ so much in their work that its mean is in doubt. */
#ifndef SIM_DEVICE_PICKS_H
#define SIM_DEVICE_PICKS_H

#include <stdint.h>

enum { LONGEST_STRIDE = 32 };

typedef struct {
    uint64_t clusters;
    uint32_t stride, round;
    uint64_t round_start; /* the number of the round's first pick */
    uint64_t count, done; /* of all rounds so far */
    double work, last_work, squared_changes;
} Picks;

/* A stride of 1 picks them all, in their order; one of 0, none. */
Picks picks_start(uint64_t clusters, uint32_t stride);

/* The cluster of a pick of this round, from `round_start` to `count`. */
uint64_t picks_cluster(const Picks *picks, uint64_t number);

/* A pick has ended, after so much work of its own. Returns how many more picks that adds. */
uint64_t picks_note_end(Picks *picks, uint64_t work);

#endif
