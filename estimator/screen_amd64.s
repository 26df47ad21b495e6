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
