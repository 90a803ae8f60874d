# 49152 observations
[buffer counts]
type = s32
count = 49152
fill = random 0 60

[buffer means]
type = f32
count = 49152
fill = random 0.5 40

[buffer scores]
type = f32
count = 49152

[launch gamma_likelihood]
grid = 192
block = 256
args = counts, means, scores, 2.5
