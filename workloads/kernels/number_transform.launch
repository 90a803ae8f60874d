# 32 polynomials of 1024 coefficients
[buffer values]
type = u64
count = 32768
fill = random 0 4611686018326724609

[buffer twiddles]
type = u64
count = 512
fill = random 0 4611686018326724609

[launch number_transform]
grid = 32
block = 512
shared = 8192
args = values, twiddles, 4611686018326724609, 4601552919265804287, 1024
