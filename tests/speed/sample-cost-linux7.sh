#!/bin/bash
# The cost of each kind of sample again, with Linux 7 as the baseline in place of 6.12.
set -euo pipefail

LINUX=7 "$(dirname "$0")/sample-cost.sh" ibs-op pmc pmc-amd lbr lbr-amd lbr-arch | sed 's/^/linux7./'
