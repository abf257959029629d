package seal

import (
	"bytes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/crypto/chacha20poly1305"
)

// A frame is a lock, a nonce, and the data under zstd and then XChaCha20-Poly1305.
// A lock is the version, the key's id, a salt, a count of vault passwords, and a check of each.
const (
	version   = 1
	saltSize  = 16
	checkSize = 8
	countAt   = 1 + keyIDSize + saltSize

	// stretching makes a guess at a password cost what it does against the vault itself.
	stretching = 10000

	// MaxData bounds what one frame may hold.
	MaxData = 512 << 20
)

// Why a frame does not open.
var (
	ErrOtherKey      = errors.New("it was sealed with the key of another account or machine")
	ErrVaultPassword = errors.New("the run opened a vault, so its password is needed too: add --ask-vault-pass, --vault-password-file or --vault-id")
	ErrDamaged       = errors.New("the sealed data is damaged")
	ErrNewer         = errors.New("it was sealed by a newer playhead")
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false)))
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder { return must(zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxData))) })
)

// must is for calls that fail only on sizes or options, which are constants here.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// derive gives one vault password's share of a frame's key, and the check by which an Opener recognises it.
func (k *Key) derive(salt []byte, password string) (share, check []byte) {
	stretched := must(pbkdf2.Key(sha256.New, password, salt, stretching, keySize))
	both := must(hkdf.Key(sha256.New, slices.Concat(k.secret, stretched), salt, "playhead vault", keySize+checkSize))
	return both[:keySize], both[keySize:]
}

func (k *Key) cipher(salt, shares []byte) cipher.AEAD {
	return must(chacha20poly1305.NewX(must(hkdf.Key(sha256.New, slices.Concat(k.secret, shares), salt, "playhead frame", keySize))))
}

func associated(lock []byte, index int) []byte {
	return binary.BigEndian.AppendUint64(slices.Clip(lock), uint64(index))
}

// Sealer makes frames. It is for one goroutine.
type Sealer struct {
	key    *Key
	vaults func() []string

	bound []string
	lock  []byte
	aead  cipher.AEAD
}

// NewSealer takes a function that lists the passwords of the vaults opened so far. It may be nil.
func NewSealer(key *Key, vaults func() []string) *Sealer { return &Sealer{key: key, vaults: vaults} }

// Seal makes the frame that has this place in its file, counted from 0.
func (s *Sealer) Seal(index int, data []byte) []byte {
	var passwords []string
	if s.vaults != nil {
		passwords = s.vaults()
	}
	if s.aead == nil || !slices.Equal(passwords, s.bound) {
		s.bind(passwords)
	}
	nonce := random(s.aead.NonceSize())
	room := make([]byte, 0, len(data)/8) // zstd would set aside as much as the data itself
	return s.aead.Seal(slices.Concat(s.lock, nonce), nonce, compressor().EncodeAll(data, room), associated(s.lock, index))
}

// Bound reports whether the last frame takes a vault's password.
func (s *Sealer) Bound() bool { return len(s.bound) > 0 }

func (s *Sealer) bind(passwords []string) {
	salt := random(saltSize)
	s.lock = binary.BigEndian.AppendUint16(slices.Concat([]byte{version}, s.key.id(), salt), uint16(len(passwords)))
	var shares []byte
	for _, password := range passwords {
		share, check := s.key.derive(salt, password)
		shares = append(shares, share...)
		s.lock = append(s.lock, check...)
	}
	s.bound, s.aead = passwords, s.key.cipher(salt, shares)
}

// Opener opens frames. It is for one goroutine.
type Opener struct {
	key       *Key
	passwords []string

	// The last lock, since frames share one for long stretches and a password is slow to try.
	lock []byte
	aead cipher.AEAD
	err  error
}

// NewOpener takes the vault passwords to try. Those that are not needed do no harm.
func NewOpener(key *Key, passwords []string) *Opener { return &Opener{key: key, passwords: passwords} }

// Open gives the data of the frame at this place in its file.
func (o *Opener) Open(index int, frame []byte) ([]byte, error) {
	const checksAt = countAt + 2
	switch {
	case len(frame) < checksAt || frame[0] == 0:
		return nil, ErrDamaged
	case frame[0] > version:
		return nil, ErrNewer
	}
	nonceAt := checksAt + checkSize*int(binary.BigEndian.Uint16(frame[countAt:]))
	dataAt := nonceAt + chacha20poly1305.NonceSizeX
	if len(frame) < dataAt {
		return nil, ErrDamaged
	}
	lock := frame[:nonceAt]
	if !bytes.Equal(lock, o.lock) {
		o.lock = bytes.Clone(lock)
		o.aead, o.err = o.unlock(lock[1:1+keyIDSize], lock[1+keyIDSize:countAt], lock[checksAt:])
	}
	if o.err != nil {
		return nil, o.err
	}
	packed, err := o.aead.Open(nil, frame[nonceAt:dataAt], frame[dataAt:], associated(lock, index))
	if err != nil {
		return nil, ErrDamaged
	}
	data, err := decompressor().DecodeAll(packed, nil)
	if err != nil {
		return nil, ErrDamaged
	}
	return data, nil
}

func (o *Opener) unlock(id, salt, checks []byte) (cipher.AEAD, error) {
	if !bytes.Equal(id, o.key.id()) {
		return nil, ErrOtherKey
	}
	known := map[string][]byte{}
	if len(checks) > 0 {
		for _, password := range o.passwords {
			share, check := o.key.derive(salt, password)
			known[string(check)] = share
		}
	}
	var shares []byte
	for check := range slices.Chunk(checks, checkSize) {
		share, ok := known[string(check)]
		if !ok {
			return nil, ErrVaultPassword
		}
		shares = append(shares, share...)
	}
	return o.key.cipher(salt, shares), nil
}
