# 512 tokens of 8 heads of 128 values
[buffer queries]
type = bf16
count = 524288
fill = random -2 2

[launch rotary_bf16]
grid = 512
block = 64
args = queries, 8, 10000.0
