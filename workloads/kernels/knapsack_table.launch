# 12 knapsacks of capacity 2048, 48 items each
[buffer weights]
type = s32
count = 576
fill = random 1 200

[buffer prices]
type = s32
count = 576
fill = random 1 1000

[buffer best]
type = s32
count = 24576

[launch knapsack_table]
grid = 12
block = 256
shared = 16384
args = weights, prices, best, 48, 2048
