# 786432 scores, of which 30% pass
[buffer scores]
type = f32
count = 786432
fill = random 0 1

[buffer length]
type = s32
count = 1

[buffer queue]
type = s32
count = 786432

[launch queue_append]
grid = 3072
block = 256
args = scores, length, queue, 786432, 0.7
