# 16896 threads with 6 items each
[buffer items]
type = u8
count = 202752
fill = random 0 256

[buffer values]
type = s32
count = 16896

[launch private_knapsack]
grid = 132
block = 128
args = items, values, 16896, 6
