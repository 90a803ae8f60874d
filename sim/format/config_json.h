/* A run's config, from the text that the database keeps of it. */
#ifndef SIM_FORMAT_CONFIG_JSON_H
#define SIM_FORMAT_CONFIG_JSON_H

#include "sim/host/json.h"

/* As {"section.key": "value"}; empty if the text is NULL or damaged. The caller owns it. */
json_t *config_text_to_json(const char *text);

#endif
