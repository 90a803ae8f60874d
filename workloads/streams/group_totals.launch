# 131072 rows in 200 groups
[buffer keys]
type = u8
count = 131072
fill = random 0 200

[buffer amounts]
type = u32
count = 131072
fill = random 0 1000000

[buffer groups]
type = u64
count = 400

[launch group_totals]
grid = 512
block = 256
args = keys, amounts, groups, 131072
