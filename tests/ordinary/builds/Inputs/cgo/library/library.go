// A library for C programs, which calls one of their functions back.
package main

// static inline int call(int (*function)(int), int value) { return function(value); }
import "C"

//export apply
func apply(function *[0]byte, value C.int) C.int {
	answer := make(chan C.int)
	go func() { answer <- C.call(function, value) }()
	return <-answer
}

func main() {}
