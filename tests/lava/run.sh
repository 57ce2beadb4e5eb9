#!/bin/bash
# Checks both kinds of job against LAVA's schema. Then lava-run boots the one for QEMU, and the results
# that LAVA took must be the verdicts and medians that `pmuscope report` finds in LAVA's own log.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

pmuscope image --kind lava -o job.yaml samples=100
pmuscope image --kind lava -o rack.yaml --device-type x86 --url http://files.example/pmuscope 'tests=pmc.*'
/usr/bin/python3 - job.yaml rack.yaml <<'END'
import sys, yaml
from lava_common.schemas import validate
for path in sys.argv[1:]:
    validate(yaml.safe_load(open(path)), strict=True)
END
echo "both jobs are valid"

echo 'dispatcher_ip: 127.0.0.1' >dispatcher.yaml
timeout 600 unshare --net lava-run --job-id 1 --output-dir output --dispatcher dispatcher.yaml \
	--device "$root/tests/lava/qemu.yaml" job.yaml 2>lava.log || { tail -n 20 lava.log; exit 1; }

/usr/bin/python3 - <<'END' | sort >taken
import yaml
for line in open("lava.log"):
    entry = yaml.safe_load(line)[0] if line.startswith("- {") else yaml.safe_load(line)
    if entry["lvl"] == "results" and entry["msg"]["definition"] == "pmuscope":
        print(entry["msg"]["case"], entry["msg"]["result"], entry["msg"]["measurement"] or "-")
END
pmuscope report lava.log --format json | jq -r 'def id: ascii_downcase | gsub("\\W+"; "_");
	(.tests[] | "\(.name | id) \(.verdict) -"),
	(.measurements[] | "\("\(.name) case \(.case)" | id) pass \(.p50 // "-")")' | sort >expected
diff expected taken
echo "LAVA took all $(wc -l <taken) verdicts and measurements"
