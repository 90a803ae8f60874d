# 2162688 values
[buffer cancelled]
type = s32
count = 1

[buffer values]
type = f32
count = 2162688
fill = random -1 1

[launch polled_scale]
grid = 528
block = 256
args = cancelled, values, 2162688, 1.5
