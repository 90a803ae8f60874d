/* Configs for the property tests. Both functions write a file in the working folder. */
#ifndef TESTS_FUZZ_RANDOM_CONFIG_H
#define TESTS_FUZZ_RANDOM_CONFIG_H

#include "sim/config/keys.h"

/* A preset, with random policies and parameters, some or all of its keys changed by up to four times either way, and a
 * few anywhere in their ranges. */
Config config_at_random(GRand *dice);

/* Sets a key as near to the least or the greatest of its range as the other keys allow. */
void config_take_extreme(Config *config, const ConfigKey *key, bool is_greatest);

#endif
