/* The rules of --fail-on, applied to a comparison. */
#pragma once

#include "tools/diff/comparison.h"
#include "tools/gate/rule.h"

/* Adds a sentence for each place where the rule fires. False if it found nothing to judge. */
bool rule_apply(const struct rule *rule, const struct comparison *comparison, GPtrArray *fired);
