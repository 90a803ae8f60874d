# 96 sequences of 24 steps, 32 units
[buffer weights]
type = f32
count = 3072
fill = random -0.3 0.3

[buffer inputs]
type = f32
count = 221184
fill = random -1 1

[buffer states]
type = f32
count = 3072

[launch gated_recurrence]
grid = 96
block = 32
args = weights, inputs, states, 24
