# 8192 inputs of 16 values, 64 hidden units
[buffer inputs]
type = f16
count = 131072
fill = random -1 1

[buffer weights]
type = f16
count = 1024
fill = random -0.5 0.5

[buffer output_weights]
type = f16
count = 64
fill = random -1 1

[buffer outputs]
type = f16
count = 8192

[launch half_perceptron]
grid = 32
block = 256
args = inputs, weights, output_weights, outputs, 64
