# 393216 keys in 8192 buckets
[buffer keys]
type = s32
count = 393216
fill = random 0 8192

[buffer cursors]
type = s32
count = 8192

[buffer buckets]
type = s32
count = 655360

[launch bucket_fill]
grid = 1536
block = 256
args = keys, cursors, buckets, 393216, 80
