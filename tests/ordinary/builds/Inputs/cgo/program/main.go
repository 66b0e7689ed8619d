// Go calls C, and C calls Go: directly, through a slot, and from a thread that C started.
package main

// int ask_go(int value);
import "C"

//export triple
func triple(value C.int) C.int {
	return 3 * value
}

func main() {
	answers := make(chan C.int)
	for value := 0; value < 8; value++ {
		go func(value C.int) { answers <- C.ask_go(value) }(C.int(value))
	}
	sum := 0
	for value := 0; value < 8; value++ {
		sum += int(<-answers)
	}
	println(sum)
}
