CC = nvcc
CFLAGS = -std=c++17 -Xcompiler -Wall,-fopenmp -arch=sm_60 -O3 -Iinclude -MMD -MP

app: main.o number.o libscale.a
	$(CC) $(CFLAGS) main.o number.o -L. -lscale -lcudart -o $@

libscale.a: launch.o scale.o sum.o
	ar rcs $@ $^

%.o: %.cu
	$(CC) $(CFLAGS) -dc $< -o $@

%.o: %.cpp
	$(CC) $(CFLAGS) -c $< -o $@

%.o: %.c
	$(CC) $(CFLAGS) -c $< -o $@
