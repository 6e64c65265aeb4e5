package review

// AlwaysSupposing runs a function with small sets reviewed as large ones are.
func AlwaysSupposing(run func()) {
	defer func(usual int) { fewWays = usual }(fewWays)
	fewWays = -1
	run()
}
