# a tensor of 6 x 10 x 12 x 14 x 9 elements
[buffer input]
type = f32
count = 90720
fill = random -1 1

[buffer output]
type = f32
count = 90720

[launch permute_axes]
grid = 2835
block = 32
args = input, output, {s32 5, s32 9, s32 14, s32 12, s32 10, s32 6, s32 0, s32 10080, s32 1, s32 140, s32 14, s32 1680, s32 0}, 90720
