# 8192 samples of 16 features, 24 trees of depth 7
[buffer features]
type = s32
count = 3072
fill = random 0 16

[buffer thresholds]
type = f32
count = 6144
fill = random 0 1

[buffer samples]
type = f32
count = 131072
fill = random 0 1

[buffer scores]
type = f32
count = 8192

[launch forest_predict]
grid = 64
block = 128
args = features, thresholds, samples, scores, 24, 7
