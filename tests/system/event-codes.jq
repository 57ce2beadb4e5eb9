# Input: perf's JSON files for one CPU. $listed: `pmuscope list events`. Prints each core event that
# is missing, has another code than the table's, or is refused for a reason that does not apply.
def hex: ltrimstr("0x") | ltrimstr("0X") | ascii_downcase | explode
	| reduce .[] as $digit (0; . * 16 + $digit - (if $digit > 57 then 87 else 48 end));
def field($key): .[$key] // "0" | split(",")[0] | if test("^0[xX]") then hex else tonumber end;
def bits($shift): . * pow(2; $shift);
def split_at($low; $high): (. % 256 | bits($low)) + (. / 256 | floor | bits($high));
def config:
	{"INST_RETIRED.ANY": 192, "INST_RETIRED.ANY_P": 192, "CPU_CLK_UNHALTED.THREAD": 60,
	 "CPU_CLK_UNHALTED.CORE": 60, "CPU_CLK_UNHALTED.THREAD_ANY": 2097212, "CPU_CLK_UNHALTED.REF": 768}[.EventName]
	// (field("EventCode") | split_at(0; 32)) + (field("UMask") | split_at(8; 40)) + (field("EdgeDetect") | bits(18))
		+ (field("AnyThread") | bits(21)) + (field("Invert") | bits(23)) + (field("CounterMask") | bits(24));
def config1: if .MSRIndex then .MSRValue // "0" | ascii_downcase | sub("^(0x)?0*"; "") else "" end;

($listed[0].events | INDEX("\(.name) \(.pmu)")) as $ours
| .[] | arrays[] | select(.EventName and (.Unit // "cpu" | startswith("cpu")))
| $ours["\(.EventName) \(.Unit // "cpu")"] as $got
| select($got == null or ($got.config | hex) != config or ($got.config1 | sub("^0x0*"; "")) != config1 or
	($got.refused and (.MSRIndex or .AnyThread or field("EventCode") == 0 | not)))
| "\(.EventName): expected config \(config) and config1 0x\(config1), got \($got | tojson)"
