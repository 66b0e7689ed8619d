// A library for C programs, which calls one of their functions back.
package main

// typedef int (*operation)(int);
// static inline int call(operation function, int value) { return function(value); }
import "C"

//export apply
func apply(function C.operation, value C.int) C.int {
	answer := make(chan C.int)
	go func() { answer <- C.call(function, value) }()
	return <-answer
}

func main() {}
