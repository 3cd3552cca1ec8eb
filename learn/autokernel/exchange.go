package autokernel

import (
	"cmp"
	"errors"

	"kindred/learn"
)

// A message is the linear model's, with these numbers and then a curve put
// before its Stats.
const (
	linearVerdict = iota
	favoursCurves
	hopsSoFar
	marginRatio
	messageHeader
)

func (l *learner) SetNeighbours(names []string) {
	l.line.SetNeighbours(names)
	l.neighbours.set(names)
	l.in = make([]*learn.Message, len(names))
}

func (l *learner) Share(out []learn.Message) {
	l.line.Share(out)
	from := peer{curve: l.own.fit.curve, favours: l.share.favoursCurve()}
	if borrowed := &l.neighbours.borrowed; !from.fitted() && borrowed.hops < maxHops {
		from = *borrowed
	}
	l.packed = from.appendTo(l.packed[:0])
	for i := range out {
		m, p := &out[i], &l.neighbours.Peers[i]
		p.stats = append(p.stats[:0], float64(m.Verdict), bit(from.favours), float64(from.hops), from.marginRatio)
		p.stats = append(append(p.stats, l.packed...), m.Stats...)
		m.Stats = p.stats
		if f := findings[p.finding]; !f.linear && p.hops == 0 {
			m.Verdict = f.verdict
		}
		p.sent = m.Verdict
	}
}

// splitMessage separates a message into its curve and the linear model's message.
func (l *learner) splitMessage(m *learn.Message) (packed []float64, inner learn.Message, err error) {
	if len(m.Stats) < messageHeader || m.Stats[linearVerdict] < 0 || m.Stats[linearVerdict] > float64(learn.Same) {
		return nil, inner, errors.New("it has no link flag for the linear model")
	}
	inner = *m
	inner.Verdict = learn.Verdict(m.Stats[linearVerdict])
	packed, inner.Stats, err = splitCurve(m.Stats[messageHeader:], l.config.Features)
	return packed, inner, err
}

func (l *learner) Check(m *learn.Message) (err error) {
	if _, l.checked, err = l.splitMessage(m); err == nil {
		err = l.line.Check(&l.checked)
	}
	l.checked = learn.Message{}
	return err
}

func (l *learner) Combine(in []*learn.Message) (err error) {
	n := &l.neighbours
	n.wait--
	for i, m := range in {
		l.in[i] = nil
		p := &n.Peers[i]
		if m == nil {
			p.forget()
			p.finding, p.linked, p.reviewed, p.hops = unheard, false, 0, 0
			continue
		}
		packed, inner, bad := l.splitMessage(m)
		if err = cmp.Or(err, bad); bad != nil {
			continue
		}
		p.inner, l.in[i] = inner, &p.inner
		p.theirs, p.linked = m.Verdict, min(p.sent, m.Verdict) == learn.Same
		hops := int(clamp(m.Stats[hopsSoFar], 0, maxHops-1))
		if hops != p.hops {
			p.reviewed = 0
		}
		p.favours, p.hops, p.marginRatio = m.Stats[favoursCurves] > 0, hops, clamp(m.Stats[marginRatio], 0, 1)
		switch {
		case !p.unpack(packed):
			p.finding, p.reviewed = unsound, 0
		case !p.fitted():
			p.finding, p.reviewed = noCurve, 0
		case differsMuch(p.count, p.reviewed):
			n.wait = 0
		}
	}
	err = cmp.Or(err, l.line.Combine(l.in))
	if n.wait <= 0 {
		n.review(&l.own)
		n.borrow()
	}
	return err
}

func (l *learner) Linked(i int) bool { return l.neighbours.Peers[i].linked }
