# 24576 pairs
[buffer a]
type = s32
count = 24576
fill = random 1 2000000000

[buffer b]
type = s32
count = 24576
fill = random 1 2000000000

[buffer divisors]
type = s32
count = 24576

[buffer factors]
type = s32
count = 24576

[launch euclid_gcd]
grid = 48
block = 512
args = a, b, divisors, factors
