package journal

import (
	"encoding/binary"

	bolt "go.etcd.io/bbolt"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// indexTx reads and writes the index in the journal's own terms.
type indexTx struct {
	*bolt.Tx
	index *index
}

// touch counts bytes of the index as read. Its mapped pages would otherwise add up to the whole
// file in the process's memory.
func (tx indexTx) touch(bytes int) {
	const most = 4 << 20
	x := tx.index
	x.touched += bytes
	if x.touched > most && x.whole {
		x.touched = 0
		sys.ReleasePages(x.db.Info().Data, tx.Size())
	}
}

func (tx indexTx) bucket(name string) *bolt.Bucket { return tx.Bucket([]byte(name)) }

func key(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

// numberOf is the reverse of key. It returns 0, which nothing has, for a damaged key.
func numberOf(key []byte) uint64 {
	if len(key) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(key)
}

func (tx indexTx) summary() (summary, error) {
	if tx.bucket(metaBucket) == nil {
		return summary{}, nil
	}
	return unframeJSON[summary](tx.bucket(metaBucket).Get([]byte("summary")))
}

func (tx indexTx) entry(id uint64) (Entry, bool, error) {
	line := tx.bucket(entriesBucket).Get(key(id))
	if line == nil {
		return Entry{}, false, nil
	}
	tx.touch(len(line))
	e, err := entryAt(key(id), line)
	return e, err == nil, err
}

func entryAt(key, line []byte) (Entry, error) {
	e, err := parseEntry(line)
	if err == nil && numberOf(key) != e.ID {
		err = errBadLine
	}
	return e, err
}

func (tx indexTx) event(id uint64) (Event, bool, error) {
	line := tx.bucket(eventsBucket).Get(key(id))
	if line == nil {
		return Event{}, false, nil
	}
	e, err := unframeEvent(line)
	return e, err == nil, err
}

// eachEntry visits the entries from number first on, until visit returns false.
func (tx indexTx) eachEntry(first uint64, visit func(*Entry) bool) error {
	cursor := tx.bucket(entriesBucket).Cursor()
	for k, line := cursor.Seek(key(first)); k != nil; k, line = cursor.Next() {
		tx.touch(len(line))
		e, err := entryAt(k, line)
		if err != nil || !visit(&e) {
			return err
		}
	}
	return nil
}

// all returns every value of a bucket, in the order of its keys.
func all[T Run | Mark | session](tx indexTx, bucket string) ([]T, error) {
	return decodeAll(tx, bucket, unframeJSON[T])
}

func decodeAll[T Event | Run | Mark | session](tx indexTx, bucket string, decode func([]byte) (T, error)) ([]T, error) {
	var values []T
	if tx.bucket(bucket) == nil { // an earlier release made the index
		return nil, nil
	}
	err := tx.bucket(bucket).ForEach(func(_, line []byte) error {
		value, err := decode(line)
		values = append(values, value)
		return err
	})
	return values, err
}
