#include "textflag.h"

#define GREATER_OR_EQUAL $0x1d

// maskAVX is plainMask for 64 columns, eight at a time from the last.
TEXT ·maskAVX(SB), NOSPLIT, $0-40
	MOVQ         products+0(FP), SI
	MOVQ         offsets+8(FP), DI
	MOVQ         floors+16(FP), DX
	VBROADCASTSS offset+24(FP), Y0
	VBROADCASTSS floor+28(FP), Y1
	XORQ         AX, AX
	MOVQ         $224, CX

eight:
	VMOVUPS   (SI)(CX*1), Y2
	VSUBPS    (DI)(CX*1), Y2, Y3
	VCMPPS    GREATER_OR_EQUAL, Y1, Y3, Y3
	VSUBPS    Y0, Y2, Y2
	VCMPPS    GREATER_OR_EQUAL, (DX)(CX*1), Y2, Y2
	VORPS     Y2, Y3, Y2
	VMOVMSKPS Y2, BX
	SHLQ      $8, AX
	ORQ       BX, AX
	SUBQ      $32, CX
	JGE       eight

	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

#define ADD_SQUARES(offset, sums) \
	VCVTPS2PD offset(SI), Y4; \
	VCVTPS2PD offset(DI), Y5; \
	VMULPD    Y2, Y4, Y4;     \
	VMULPD    Y3, Y5, Y5;     \
	VSUBPD    Y5, Y4, Y4;     \
	VMULPD    Y4, Y4, Y4;     \
	VADDPD    Y4, sums, sums

// addSquaresAVX is plainAddSquares for a count that is a multiple of 8, and not 0.
TEXT ·addSquaresAVX(SB), NOSPLIT, $0-48
	MOVQ         sums+0(FP), AX
	MOVQ         x+8(FP), SI
	MOVQ         y+16(FP), DI
	MOVQ         count+24(FP), CX
	VBROADCASTSD xFactor+32(FP), Y2
	VBROADCASTSD yFactor+40(FP), Y3
	VMOVUPD      (AX), Y0
	VMOVUPD      32(AX), Y1

eight:
	ADD_SQUARES(0, Y0)
	ADD_SQUARES(16, Y1)
	ADDQ $32, SI
	ADDQ $32, DI
	SUBQ $8, CX
	JG   eight

	VMOVUPD Y0, (AX)
	VMOVUPD Y1, 32(AX)
	VZEROUPPER
	RET

// ACCUMULATE adds the products of one row's word with the panel's words, in Y12 and Y13, to the row's sums.
#define ACCUMULATE(row, left, right) \
	VPBROADCASTD (4*row)(SI), Y14; \
	VPMADDWD     Y12, Y14, Y15;    \
	VPMADDWD     Y13, Y14, Y14;    \
	VPADDD       Y15, left, left;  \
	VPADDD       Y14, right, right

// STORE scales a row's sums by the columns' scales, in Y12 and Y13, and by its own, and moves on to the next row.
#define STORE(row, left, right) \
	VBROADCASTSS (4*row)(AX), Y14;  \
	VCVTDQ2PS    left, left;        \
	VCVTDQ2PS    right, right;      \
	VMULPS       Y12, left, left;   \
	VMULPS       Y13, right, right; \
	VMULPS       Y14, left, left;   \
	VMULPS       Y14, right, right; \
	VMOVUPS      left, (DX);        \
	VMOVUPS      right, 32(DX);     \
	LEAQ         (DX)(BX*4), DX

// panelAVX2 multiplies 6 rows by 16 columns. Its sums stay in Y0 to Y11.
TEXT ·panelAVX2(SB), NOSPLIT, $0-56
	MOVQ rows+16(FP), SI
	MOVQ columns+24(FP), DI
	MOVQ depth+32(FP), CX
	VZEROALL
	PCALIGN $64

word:
	VMOVDQU (DI), Y12
	VMOVDQU 32(DI), Y13
	ACCUMULATE(0, Y0, Y1)
	ACCUMULATE(1, Y2, Y3)
	ACCUMULATE(2, Y4, Y5)
	ACCUMULATE(3, Y6, Y7)
	ACCUMULATE(4, Y8, Y9)
	ACCUMULATE(5, Y10, Y11)
	ADDQ    $24, SI
	ADDQ    $64, DI
	DECQ    CX
	JNZ     word

	MOVQ    out+0(FP), DX
	MOVQ    stride+8(FP), BX
	MOVQ    rowScales+40(FP), AX
	MOVQ    columnScales+48(FP), DI
	VMOVUPS (DI), Y12
	VMOVUPS 32(DI), Y13
	STORE(0, Y0, Y1)
	STORE(1, Y2, Y3)
	STORE(2, Y4, Y5)
	STORE(3, Y6, Y7)
	STORE(4, Y8, Y9)
	STORE(5, Y10, Y11)
	VZEROUPPER
	RET
