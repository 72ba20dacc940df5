package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A notification is one of these, followed by its subject.
const (
	jobQueued    = "queued "
	jobEnded     = "ended "
	taskEnded    = "task "
	modelDeleted = "deleted " // sent by a trigger
	modelRenamed = "renamed " // likewise
)

const notifySQL = "SELECT pg_notify('hmmd', $1)"

const (
	probeTime        = 2 * time.Second        // which delays a start behind a pooler; with less, a slow database would pass for one
	fastPollInterval = 100 * time.Millisecond // without notifications; it trades a round's latency for idle queries
)

func newChannel() string { return "hmmd_" + strings.ToLower(rand.Text()) }

// subscribe opens a connection that listens to some channels. It must never be sent a query: a pooler in transaction
// mode would pass on the notifications that came during one, heartbeats included, and drop the rest.
func (d *Database) subscribe(ctx context.Context, channels ...string) (conn *pgx.Conn, err error) {
	err = d.call(ctx, func(ctx context.Context) error {
		conn, err = pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
		if err != nil {
			return err
		}
		_, err = conn.Exec(ctx, "LISTEN "+strings.Join(channels, "; LISTEN "))
		if err != nil {
			_ = conn.Close(ctx)
		}
		return err
	})
	return conn, err
}

func awaitNotification(ctx context.Context, conn *pgx.Conn, limit time.Duration) (*pgconn.Notification, error) {
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	return conn.WaitForNotification(ctx)
}

// carriesNotifications finds out whether to listen at all. A pooler in transaction mode would leave its
// connection listening, and hand the notifications to whichever client had that connection next.
func (d *Database) carriesNotifications(ctx context.Context) (bool, error) {
	channel := newChannel()
	conn, err := d.subscribe(ctx, channel)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	if _, err := d.exec(ctx, "SELECT pg_notify($1, '')", channel); err != nil {
		return false, err
	}
	_, err = awaitNotification(ctx, conn, probeTime)
	if errors.Is(err, context.DeadlineExceeded) {
		return false, ctx.Err()
	}
	return err == nil, err
}

func (b *Backend) taskPollInterval() time.Duration {
	if b.listens {
		return pollInterval
	}
	return fastPollInterval
}

// listen receives notifications until this replica stops.
func (b *Backend) listen() {
	for ; b.life.Err() == nil; pause(b.life, retryInterval, nil) {
		b.listenOnce()
		b.models.distrust()
	}
}

// listenOnce returns when its connection breaks or falls silent. The heartbeat logs any outage.
func (b *Backend) listenOnce() {
	conn, err := b.subscribe(b.life, "hmmd", b.heartbeat.channel)
	if err != nil {
		return
	}
	defer conn.Close(b.life)
	for {
		n, err := awaitNotification(b.life, conn, callTimeout)
		if err != nil {
			return
		}
		if n.Channel != b.heartbeat.channel {
			b.hear(n.Payload)
		} else if sent, err := time.ParseDuration(n.Payload); err == nil {
			b.models.trust(b.heartbeat.epoch.Add(sent))
		}
	}
}

func (b *Backend) hear(notification string) {
	_, subject, _ := strings.Cut(notification, " ")
	id, _ := uuid.Parse(subject) // not every subject is one
	switch strings.TrimSuffix(notification, subject) {
	case modelDeleted, modelRenamed:
		b.models.remove(id)
	case jobEnded:
		b.plans.drop(id)
	}
	b.signals.raise(notification)
}

// signals wakes whoever waits for a notification.
type signals struct {
	mutex    sync.Mutex
	watchers map[string][]chan struct{}
}

// watch returns a channel that gets a value for each of the notifications, as far as there is room for one of each.
func (s *signals) watch(notifications ...string) (_ <-chan struct{}, stop func()) {
	signal := make(chan struct{}, len(notifications))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.watchers == nil {
		s.watchers = map[string][]chan struct{}{}
	}
	for _, n := range notifications {
		s.watchers[n] = append(s.watchers[n], signal)
	}
	return signal, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, n := range notifications {
			s.watchers[n] = slices.DeleteFunc(s.watchers[n], func(c chan struct{}) bool { return c == signal })
			if len(s.watchers[n]) == 0 {
				delete(s.watchers, n)
			}
		}
	}
}

func (s *signals) raise(notification string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, signal := range s.watchers[notification] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
