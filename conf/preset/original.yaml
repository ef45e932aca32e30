# The paper's sizes, optimisers and epochs, which are the values in conf/model/.
