{ global: atomburn_gpu_back_end; local: *; };
