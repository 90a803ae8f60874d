# 196608 additions to 262144 counters
[buffer bins]
type = u32
count = 196608
fill = random 0 262144

[buffer amounts]
type = u16
count = 196608
fill = random 0 40000

[buffer pairs]
type = u32
count = 131072

[launch saturating_counts]
grid = 1536
block = 128
args = bins, amounts, pairs, 196608
