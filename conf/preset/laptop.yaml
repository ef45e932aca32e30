# Sizes and optimisers for a CPU. They are in the folders beside this file.
