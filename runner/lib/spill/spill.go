// Package spill moves data that is seldom read out of memory, to a temporary file that has no name.
package spill

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"os"

	"github.com/klauspost/compress/s2"
)

// mostInMemory is how much a Store holds before it makes its file.
const mostInMemory = 4 << 20

// Store holds pieces of data. They may be secret, so its file is encrypted with a key that only this process has. If there is
// no room for the file, they stay in memory. One goroutine at a time may Put; any may Read.
type Store struct {
	inMemory int
	file     *os.File // the collector closes it
	cipher   cipher.AEAD
	size     int64
}

// Piece is what one Put has stored.
type Piece struct {
	store  *Store
	data   []byte // nil if it is in the file
	offset int64
	length int
}

// Put stores a compressed copy of data.
func (s *Store) Put(data []byte) *Piece {
	data = s2.Encode(nil, data)
	if s.inMemory+len(data) > mostInMemory && s.open() == nil {
		sealed := s.cipher.Seal(nil, nil, data, nil)
		if _, err := s.file.WriteAt(sealed, s.size); err == nil {
			piece := &Piece{store: s, offset: s.size, length: len(sealed)}
			s.size += int64(len(sealed))
			return piece
		}
	}
	s.inMemory += len(data)
	return &Piece{data: bytes.Clone(data)}
}

func (s *Store) open() error {
	if s.file != nil {
		return nil
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	block, err := aes.NewCipher(key)
	if err != nil {
		return err
	}
	if s.cipher, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return err
	}
	if s.file, err = os.CreateTemp("", "playhead-spill-"); err != nil {
		return err
	}
	return os.Remove(s.file.Name())
}

// Read gives the data back.
func (p *Piece) Read() ([]byte, error) {
	if p.data != nil {
		return s2.Decode(nil, p.data)
	}
	sealed := make([]byte, p.length)
	if _, err := p.store.file.ReadAt(sealed, p.offset); err != nil {
		return nil, err
	}
	data, err := p.store.cipher.Open(sealed[:0], nil, sealed, nil)
	if err != nil {
		return nil, err
	}
	return s2.Decode(nil, data)
}
