package engine

const (
	// A label is worth perHop exchanges for each hop that it has to go, and at least for
	// leastHops. A replay gives it one hop.
	perHop, leastHops = 2, 2
	// perMeeting is how many a neighbour that comes or goes is worth: enough to ask,
	// answer, test the link and agree.
	perMeeting = 9
	// maxWanted is twice what auto's pools need to settle, and 15 draws of the trial slots.
	maxWanted = 300
	// restRounds is the longest time between exchanges.
	restRounds = 300

	// A model's exchanges may take bytesPerRound on average, over all its neighbours, and
	// may save up for savedRounds. However large they are, one follows within maxWait.
	bytesPerRound = 6000
	savedRounds   = 60
	maxWait       = 8
)

// A pace decides in which of a live node's rounds a channel is active. It makes the
// traffic follow the rate of the readings and not that of the rounds, up to a limit
// that a token bucket sets.
type pace struct {
	changes uint64 // the participant's count, as last seen
	owed    int    // active rounds for its changes
	wanted  int    // active rounds for any reason
	idle    int    // rounds since the last active one
	spent   int    // bytes taken from the bucket
}

// want asks for at least so many more active rounds.
func (p *pace) want(rounds int) { p.wanted = max(p.wanted, min(rounds, maxWanted)) }

// due begins a round, and reports whether it should be active. Each of the
// participant's changes is worth one active round.
func (p *pace) due(changes uint64) bool {
	p.owed = min(p.owed+int(min(changes-p.changes, maxWanted)), maxWanted) // a fall counts as many changes
	p.want(p.owed)
	p.changes, p.idle, p.spent = changes, p.idle+1, max(p.spent-bytesPerRound, 0)
	return p.wanted > 0 && p.spent <= savedRounds*bytesPerRound || p.idle >= restRounds
}

// act counts an active round.
func (p *pace) act() { p.owed, p.wanted, p.idle = max(p.owed-1, 0), max(p.wanted-1, 0), 0 }

func (p *pace) spend(bytes int) {
	p.spent = min(p.spent+bytes, (savedRounds+maxWait)*bytesPerRound)
}
