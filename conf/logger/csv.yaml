# The CSV logs alone, which every other choice writes too.
{}
