# 42240 threads with 15 samples each
[buffer samples]
type = u8
count = 633600
fill = random 0 256

[buffer medians]
type = u8
count = 42240

[launch private_median]
grid = 660
block = 64
args = samples, medians, 42240, 15
